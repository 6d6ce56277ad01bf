"""Programs to read and to edit. Run one from a clone, as `python -m examples.one_page`.

one_page           the whole method, with NumPy alone
one_page_smo       its dual, by SMO, also with NumPy alone
coursework         a whole assignment: a test error, a picture, the KKT conditions and the theorems
lab                writes the one-page files into a folder as tasks, with a handout and a grader
mark               marks a class's labs, as CSV
playground         click points in, and watch five models answer
change_the_model   edited copies of the literal fit, side by side
quadratic_gepsvm   GEPSVM on the paper's s finds a quadric for each class
five_points        the picture of docs/walk-through.md
central_path       the steps and the picture of docs/interior-point.md
smo_steps          the picture of docs/smo.md

The lab is made from lab_handout.md, lab_cases.py, lab_grader.py and grader/. Marking finds
each student's files by handed_in.py.
"""
