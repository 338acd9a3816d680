name: itgam
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python =3.13
  - pip
  - setuptools
  # GAMs
  - r-base >=4.5
  - r-survival  # the tests' reference for Cox models
  - r-mgcv >=1.9_4
  - rpy2 >=3.6
  - distributed
  - cloudpickle
  - cryptography
  - tornado
  - bokeh
  # Numerics
  - numpy
  - scipy
  - pandas
  - scikit-learn
  - joblib
  - threadpoolctl
  - sympy
  - pint
  # Files
  - beautifulsoup4
  - openpyxl
  - pyarrow
  - pyreadstat
  - python-calamine
  - rdata
  - pooch
  - filelock
  # What people see
  - typer
  - tqdm
  - wcwidth
  - jinja2
  - matplotlib-base
  - jupyterlab
  - ipywidgets
  # Tests and benchmarks
  - pytest
  - pytest-xdist
  - hypothesis
  - nbclient
  - odfpy
  - xlwt
  - psutil
  - ruff
  - mypy
  - r-mboost
  - pip:
      - ironcalc  # a spreadsheet engine, to run the exported workbooks
