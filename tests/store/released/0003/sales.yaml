flow: sales
folder: .
sources:
  SALES:
    file: sales.csv
    types:
      amount: decimal
    overflow: rejected.csv
steps:
  KEPT:
    sql: select * from SALES where region <> $G_except
targets:
  DW:
    input: KEPT
    file: dw.csv
    mode: append
audit:
  SALES:
    statistics:
    - Count
    - Sum: amount
    - Avg: amount
    - Checksum: customer
    key: order_id
  DW:
    statistics:
    - Count
    - Sum: amount
    - Avg: amount
    - Checksum: customer
    key: order_id
  KEPT:
    statistics:
    - Count
    by: region
rules:
- rule: $Sum_SALES = $Sum_DW
  name: The money adds up
- $Count_KEPT >= previous($Count_KEPT)
on_failure:
- command:
  - 'true'
raise_exception: false
visible_to:
- ana
