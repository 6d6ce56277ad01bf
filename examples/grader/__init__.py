# From sqssvm, a reference implementation of Luo, Fang, Deng and Guo (2016). MIT licence.
"""The lab's grader. It holds cases and no formulas, so reading it spoils nothing.

tasks        each task's worked cases. In a lab's folder, cases.json adds many seeded ones
judging      whether an answer is right, and the words for what is wrong with it
statements   cuts a student's file into statements, and finds the names that each sets and uses
loading      runs those that a task needs, and leaves the scratch code
worker       tries the tasks, in a process of its own
running      starts that process, and starts it again if the student's code ends it
"""
