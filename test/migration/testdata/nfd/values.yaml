master: {enable: true, config: {}}
worker: {config: {}}
