apiVersion: v2
name: shop
description: A chart with no placement settings
version: 1.0.0
