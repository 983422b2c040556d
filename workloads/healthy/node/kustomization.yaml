resources:
  - ../python
images:
  - name: spot-chaos/faulty
    newName: spot-chaos/node
