- id: agentfolder-validate
  name: agentfolder validate
  description: Check agent folders. Name them in args, or manifests with -f.
  entry: agentfolder validate
  args: [agent]
  language: python
  # A folder is judged as a whole, and deleting one of its files can break it too.
  pass_filenames: false
  always_run: true
- id: agentfolder-pack-check
  name: agentfolder pack --check
  description: Check that a kustomization or a pack output matches a folder. In args, name that file, then the folder.
  entry: agentfolder pack --check
  args: [kustomization.yaml, agent]
  language: python
  # A file that was added or deleted is what this hook is for, and no pattern can name those.
  pass_filenames: false
  always_run: true
