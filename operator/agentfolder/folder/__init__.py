"""The validator: a folder's files in; findings, requirements and a definition out.

Start at `loading.load`. Nothing in a folder is ever run.
"""
