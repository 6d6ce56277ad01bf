# Looking for doctests imports a file, which would run this script. The tests run it elsewhere.
collect_ignore = ["coursework.py"]
