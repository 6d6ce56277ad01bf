"""Programs to read and to edit. Run one from a clone, as `python -m examples.one_page`.

one_page           the whole method, with NumPy alone
playground         click points in, and watch five models answer
change_the_model   edited copies of the literal fit, side by side
quadratic_gepsvm   GEPSVM on the paper's s finds a quadric for each class
central_path       the steps and the picture of docs/interior-point.md
"""
