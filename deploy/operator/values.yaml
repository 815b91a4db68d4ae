# The operator, waiting for a NodeFeatureDiscovery.
operator: {enable: true}
