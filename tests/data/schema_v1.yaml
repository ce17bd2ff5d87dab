schema_type: dataframe
api: pandas
columns:
  x:
    dtype: float64
    checks:
    - groupby: null
      parameters:
        side: both
        sensitivity: 1.0
        if_not_assessed: warn
      options:
        check_name: no_outliers
    - groupby: null
      parameters:
        baseline: baseline.json
        max_count: 0
        if_not_assessed: warn
      options:
        check_name: no_outliers
    - groupby:
      - g
      - h
      parameters:
        side: upper
        k: 2.5
        quartiles: halves
        mostly: 0.99
        if_not_assessed: warn
      options:
        check_name: no_iqr_outliers
    - groupby: null
      parameters:
        side: both
        threshold: 2.5
        ddof: 0
        exclude:
        - -999
        - '1970-01-01T00:00:00'
        if_not_assessed: warn
      options:
        check_name: no_zscore_outliers
        raise_warning: true
    - groupby: null
      parameters:
        side: both
        threshold: 3.5
        if_not_assessed: warn
      options:
        check_name: no_mad_outliers
        n_failure_cases: 3
        title: t
        name: own name
        error: own text
    - groupby:
      - g
      parameters:
        side: both
        alpha: 0.01
        if_not_assessed: fail
      options:
        check_name: passes_grubbs_test
    - groupby: null
      parameters:
        side: both
        alpha: 0.05
        ratio: r11
        if_not_assessed: warn
      options:
        check_name: passes_dixon_test
    - groupby: null
      parameters:
        side: both
        alpha: 0.05
        variance: 0.5
        if_not_assessed: warn
      options:
        check_name: passes_chi_square_test
    - groupby: null
      parameters:
        side: both
        alpha: 0.05
        max_outliers: 3
        if_not_assessed: warn
      options:
        check_name: passes_esd_test
    - groupby: null
      parameters:
        'on':
        - y
        alpha: 0.05
        log: true
        side: both
        if_not_assessed: warn
      options:
        check_name: no_regression_outliers
    - groupby: null
      parameters:
        columns:
        - x
        - y
        alpha: 0.05
        log: false
        if_not_assessed: warn
      options:
        check_name: no_multivariate_outliers
    - groupby: null
      parameters:
        order_by:
        - time
        window: 7
        threshold: 6.0
        side: both
        if_not_assessed: warn
      options:
        check_name: no_spikes
