"""A list of hosts allows an address only if every HTTP client would go to a listed host."""

import random
from contextlib import suppress

import httpx2
import pytest
import urllib3
import yarl

from agentfolder.folder.checks.hosts import HostList, host_of

HOSTS = HostList.of(["mcp.example.com", "*.Corp.Example.", "10.*", "192.0.2.7", "[2001:DB8::0:1]"])


@pytest.mark.parametrize(
    "address",
    [
        "https://mcp.example.com",
        "HTTPS://MCP.Example.COM/mcp",
        "https://mcp.example.com./mcp",
        "https://mcp.example.com:8443?next=https://other.test/",
        "https://mcp.example.com/@other.test",
        "https://a.b.corp.example/",
        "http://user:pass%40word@proxy.corp.example:3128",
        "proxy.corp.example:3128",
        "socks5://proxy.corp.example",
        " https://mcp.example.com/mcp\n",
        "http://10.1.2.3:4318",
        "http://192.0.2.7/",
        "http://[2001:db8:0::1]:80/",
    ],
)
def test_allowed(address):
    assert HOSTS.allows(address)


@pytest.mark.parametrize(
    "address",
    [
        "https://other.test",
        "https://OTHER.test./",
        "https://example.com",
        "https://corp.example",
        "https://notcorp.example",
        "https://mcp.example.com.other.test",
        "https://mcp.example.com../",
        "https://mcp.example.com@other.test/",
        "https://mcp.example.com:443@other.test/",
        "https://a@mcp.example.com@other.test/",
        "https://other.test/.corp.example",
        "https://other.test?.corp.example",
        "https://other.test#@mcp.example.com",
        "https://other.test\\@mcp.example.com/",
        "https://other.test\\.corp.example/",
        "https://other.test%2f.corp.example/",
        "https://other.test\t.corp.example/",
        "https://other.test .corp.example/",
        "https://other.test\x00.corp.example/",
        "https://other.test\uff0f.corp.example/",
        "https://mcp.exam\u0440le.com/",
        "https://\u212a.corp.example/",
        "https:other.test",
        "https:///other.test",
        "//other.test",
        "https://10.other.test/",
        "http://010.1.2.3/",
        "http://10.1/",
        "http://10.0x1.2.3/",
        "http://3221225991/",
        "http://0xc0000207/",
        "http://192.0.2.8/",
        "http://[::ffff:192.0.2.8]/",
        "http://[2001:db8::1%25eth0]/",
        "http://localhost/",
        "",
    ],
)
def test_refused(address):
    assert not HOSTS.allows(address)


def test_no_list_allows_anything_and_an_empty_one_nothing():
    assert HostList.of(None).allows("https://b\u00fccher.test/")
    assert not HostList.of([]).allows("https://mcp.example.com")
    assert [str(HostList.of(globs)) for globs in ([], ["A.test", "a.test."])] == ["none", "a.test"]


def hosts_by_clients(url):
    parsers = (httpx2.URL, urllib3.util.parse_url, yarl.URL)
    for parse in parsers:
        with suppress(ValueError, httpx2.InvalidURL):
            yield (parse(url).host or "").strip("[]").lower().removesuffix(".")


def test_the_host_is_the_one_that_clients_connect_to():
    chance, compared = random.Random(16), 0
    pieces = ["a.test", "B.test", "10.0.0.1", "[::1]", "80", *"@@:://?#\\.%[] \t;\u3002"]
    for _ in range(20_000):
        url = ("https://" + "".join(chance.choices(pieces, k=chance.randint(1, 6)))).strip()
        if host := host_of(url):
            assert set(hosts_by_clients(url)) <= {host}, url
            compared += 1
    assert compared > 1000
