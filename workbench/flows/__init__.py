"""The frozen plan of a load, and its YAML.

Start at flow.py, whose methods hand their work on: `checking` refuses what is wrong, `editing` renames and
removes so that the rules follow, `revising` changes a part where it stands, and `embedding` writes out a flow
inside another. `document` is the shape of the YAML, which `reading` and `writing` convert.
"""
