# A GitHub Actions workflow: copy it to .github/workflows/ and change the directories.
name: agents
on: pull_request
permissions:
  contents: read
jobs:
  validate:
    runs-on: ubuntu-latest
    defaults:
      run:
        shell: bash  # with pipefail, so that a failed build fails its step
    steps:
      - uses: actions/checkout@v4
      - name: Install agentfolder
        run: pipx install "$SOURCE"
        env:
          # A repository variable: git+https://HOST/agentfolder.git@COMMIT, or a wheel's URL.
          SOURCE: ${{ vars.AGENTFOLDER_SOURCE }}
      - name: Annotate the folder's files
        run: agentfolder validate examples/gitops/kustomize/agent --output github --strict
      - name: Check that the kustomization lists every file
        run: agentfolder pack examples/gitops/kustomize/agent --check examples/gitops/kustomize
      - name: Check the Agent as the operator would
        run: |
          kubectl kustomize examples/gitops/kustomize | agentfolder validate -f - --output github
