"""Rules for `allowTo`: good ones, and ones that the API server refuses in a NetworkPolicy."""


def to(**peer):
    return {"to": [peer]}


def block(cidr, *excepted):
    return to(ipBlock={"cidr": cidr, "except": list(excepted)} if excepted else {"cidr": cidr})


def port(**entry):
    return {"ports": [{"protocol": "TCP"} | entry]}


def expression(**entry):
    return to(podSelector={"matchExpressions": [{"key": "app"} | entry]})


GATEWAY = [to(podSelector={"matchLabels": {"app": "gateway"}}) | port(port=4000)]
GOOD_RULES = [
    *GATEWAY,
    {},
    to(namespaceSelector={}, podSelector={"matchLabels": {"example.com/a_b": ""}}),
    expression(operator="In", values=["a"]),
    expression(operator="Exists"),
    block("0.0.0.0/0", "10.0.0.0/8", "192.0.2.1/32"),
    block("2001:DB8:0::/32", "2001:db8:1::/48"),
    port(port="http-2"),
    port(port=8000, endPort=8100),
    port(protocol="UDP"),
]
# Each with the field of its finding, and words of the message.
BAD_RULES = [
    (block("api.example.com"), ".to[0].ipBlock.cidr", "cannot name hosts"),
    (block("10.0.0.0/33"), ".to[0].ipBlock.cidr", "not a range"),
    (block("192.0.2.1"), ".to[0].ipBlock.cidr", "did you mean 192.0.2.1/32"),
    (block("10.0.0.0/255.0.0.0"), ".to[0].ipBlock.cidr", "did you mean 10.0.0.0/8"),
    (block("fe80::%eth0/64"), ".to[0].ipBlock.cidr", "not a range"),
    (block("10.0.0.0/8", "192.0.2.0/24"), ".to[0].ipBlock.except[0]", "inside 10.0.0.0/8"),
    (block("10.0.0.0/8", "10.0.0.0/8"), ".to[0].ipBlock.except[0]", "smaller"),
    (block("0.0.0.0/0", "::/64"), ".to[0].ipBlock.except[0]", "inside"),
    (block("0.0.0.0/0", "intranet"), ".to[0].ipBlock.except[0]", "cannot name hosts"),
    (to(), ".to[0]", "names no destination"),
    (to(ipBlock={"cidr": "10.0.0.0/8"}, podSelector={}), ".to[0]", "beside a selector"),
    (to(host="example.com"), ".to[0]", 'unknown field "host"'),
    (to(podSelector={"app": "a"}), ".to[0].podSelector", "matchLabels"),
    (to(podSelector={"matchLabels": {"a b": "c"}}), ".to[0].podSelector.matchLabels", "key"),
    (to(podSelector={"matchLabels": {"a": "*"}}), ".to[0].podSelector.matchLabels", "value"),
    (expression(operator="In"), ".to[0].podSelector.matchExpressions[0]", "needs values"),
    ({"too": []}, "", "to, ports"),
    (port(port="443"), ".ports[0].port", "without quotes"),
    (port(port=70000), ".ports[0].port", "65535"),
    (port(port="http", endPort=90), ".ports[0].endPort", "a number"),
    (port(port=91, endPort=90), ".ports[0].endPort", "no greater"),
]
