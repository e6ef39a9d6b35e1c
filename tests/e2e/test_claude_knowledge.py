"""A claude folder's knowledge is read through the ConfigMap mount, with its links and `..data`."""


def test_list_search_and_read(ns):
    ns.deploy_example("claude")
    assert ns.wait("claude")["status"]["folder"]["format"] == "claude"
    client = ns.client("claude")

    listing = client.ask("/call list_files {}")
    assert (listing.count("prices.md"), listing.count("warranty.md")) == (1, 1)
    assert "85 euros" in client.ask('/call search_files {"query": "full service"}')
    assert "covered for 90 days" in client.ask('/call read_file {"path": "warranty.md"}')
