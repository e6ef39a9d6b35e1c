- id: agentfolder-validate
  name: agentfolder validate
  description: Check agent folders. Name them in args, or manifests with -f.
  entry: agentfolder validate
  args: [agent]
  language: python
  # A folder is judged as a whole, and deleting one of its files can break it too.
  pass_filenames: false
  always_run: true
