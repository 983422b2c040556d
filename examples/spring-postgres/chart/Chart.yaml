apiVersion: v2
name: orders
description: A stock Spring Boot service with its PostgreSQL
version: 0.1.0
