"""What changed between two results, A and B. In its report, a figure is a pair: A's and then B's.

`steps` and `alignment` say what belongs with what. `settings`, `costs` and `findings` compare, `verdict` judges, and
`report` gathers them. `view` and `page` show it.
"""
