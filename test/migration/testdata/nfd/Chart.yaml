apiVersion: v2
name: node-feature-discovery
description: A stand-in for NFD's chart, with the parts that a migration meets.
version: 0.0.1
