# From this folder: conda env create -f environment.yml
# pyproject.toml lists the dependencies; pip adds those that conda has not.
name: steward-workbench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - jupyterlab
  - ipywidgets
  - pandas
  - altair
  - pip
  - pip:
      - .
