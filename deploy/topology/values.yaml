# The controller, the agent and the topology exporter.
topologyUpdater: {enable: true}
