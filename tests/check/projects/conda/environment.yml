channels: [pytorch, nvidia]
dependencies:
  - python=3.11
  - pytorch=2.5.1
  - torchvision
  - pytorch-cuda=12.4
  - pip:
      - requests
