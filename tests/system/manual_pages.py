"""How each page of the manual is followed.

A step is a command, or the name of an example of commands. Every example is also a file of its
name. `skip NAME` is for one that cannot be run here, and has the reason beside it.
"""

START = "penstockd &"
NASDAQ = "penctl channel add nasdaq --schema itch50 --listen 233.54.12.111:26477"
QUOTES = """penctl schema add examples/quote.idl
    penctl channel add quotes --schema md::Quote"""
BOOKS = """echo 'module md { enum Side { BUY, SELL }; struct Book { Side side; }; };' > md.idl
    penctl schema add md.idl"""
ORDERS = """echo 'struct Order { @key string account; uint32 size; };' > order.idl
    penctl schema add order.idl
    penctl channel add orders --schema Order --journal"""
IEX = "penctl channel add iex --schema iex_tops --listen 233.215.21.3:10377"
CERTIFICATE = ("openssl req -x509 -newkey ed25519 -nodes -subj /CN=feeds -keyout api.key"
               " -addext subjectAltName=IP:10.2.0.1 -out ca.pem")
COMPILE = "c++ -std=c++20 -fsyntax-only -Iinclude -xc++ -"

STEPS = {
    "README": """
        skip 1.sh    # these run the tests, of which test_demo.py has the demo
        2.sh
        3.sh
        4.sh
        5.sh
        skip 6.sh    # test_demo.py
    """,
    "access": rf"""
        {CERTIFICATE}
        printf '[api]\nlisten = "10.2.0.1:7400"\ncertificate_file = "ca.pem"\n' > tls.toml
        printf 'key_file = "api.key"\n[[port]]\naddress = "10.2.0.1"\n' >> tls.toml
        penstockd --config tls.toml
        {NASDAQ}
        {QUOTES}
        1.sh
        2.sh
        3.sh
    """,
    "api": f"""
        {START}
        {NASDAQ}
        1.sh
        penctl sub show desk1
        python3 -m json.tool 1.json
    """,
    "arrays": rf"""
        {START}
        1.sh
        printf 'import numpy, penstock, sys\nrank = int(sys.argv[1])\n' > start.py
        printf 'def simulate(): return numpy.ones((150, 600))\n' >> start.py
        printf 'def draw(part): assert part.sum() == 600 * 200\n' >> start.py
        cat start.py 1.python > rows.py && cat start.py 2.python > columns.py
        (seq -f 'rows.py %g' 0 3; seq -f 'columns.py %g' 0 2) | xargs -L 1 -P 7 python3
        printf 'kind = [("z", "f8"), ("mass", "f8")]\n' >> start.py
        printf 'viewer = penstock.Appliance().consumer("grid", kind, [9])\n' >> start.py
        cat start.py 3.python | python3 - 0
    """,
    "captures": f"""
        {START}
        {NASDAQ}
        {BOOKS}
        penctl channel add books --schema md::Book
        penctl sub add desk1 --channel nasdaq --to 239.1.1.7:30001
        echo '{{"side": "SELL"}}' > books.jsonl
        1.sh
        2.sh
    """,
    "client": f"""
        {START}
        1.sh
        penctl schema gen examples/quote.idl --out quote.hpp
        echo '#include <iostream>' | cat - include/penstock.hpp quote.hpp > start.cpp
        echo 'using Order = md::Quote; bool fill(const Order&); Order quote;' >> start.cpp
        (cat start.cpp; echo 'int main() {{'; cat 1.cpp 2.cpp; echo '}}') | {COMPILE}
    """,
    "cluster": r"""
        etcd --listen-client-urls http://0.0.0.0:2379 --advertise-client-urls http://10.0.0.1:2379 &
        cp 1.toml london.toml
        printf '[cluster]\nname = "newyork"\n[[port]]\naddress = "10.0.0.2"' > newyork.toml
        printf '[cluster]\nname = "paris"\n[[port]]\naddress = "10.0.0.3"' > paris.toml
        penstockd --config newyork.toml --state-dir newyork --cluster 10.0.0.1:2379
        penstockd --config paris.toml --state-dir paris --cluster 10.0.0.1:2379
        1.sh
        2.sh
    """,
    "commands": f"""
        {START}
        {BOOKS}
        cp 1.csv desks.csv
        1.sh
        2.sh
        3.sh
        4.sh
    """,
    "configuration": "skip 1.toml 2.toml 3.toml 4.toml    # tests/config/config_test.cpp",
    "delivery": r"""
        printf '[[port]]\nname = "%s"\naddress = "%s"\n' feed_a 10.1.0.2 feed_b 10.1.0.3 > two.toml
        penstockd --config two.toml
        1.sh
        2.sh
        3.sh
    """,
    "deployment": f"""
        skip 1.sh 2.sh 3.sh 4.sh 5.sh    # they change the server: test_packages.py, scripts/guest
        {START}
        6.sh
        timeout 20 penctl capture nasdaq desk.pcap --duration 1ms
        mkdir -p .local/lib/wireshark/plugins && cp packaging/*.lua .local/lib/wireshark/plugins
        7.sh
    """,
    "derived": rf"""
        printf '[dataplane]\nworkers = 2' > two.toml
        penstockd --config two.toml
        {NASDAQ}
        {IEX}
        cp examples/transforms/* . && penctl schema add types.idl
        for each in east west north; do penctl channel add $each --schema Trade; done
        1.sh
        2.sh
    """,
    "files": f"""
        {START}
        echo AAPL > symbols.csv
        1.sh
        cmp symbols.csv srv/reference/symbols.csv
        python3 1.python
        cmp symbols.csv incoming/symbols.csv
    """,
    "filters": """
        echo 'module md { enum Side { BUY, SELL }; struct Level { double price; long size; };' > idl
        echo 'struct Book { Side side; Level best; sequence<Level> depth; string subject;' >> idl
        echo 'double price; long size; @time(ns) int64 at; }; };' >> idl
        : > none
        (head -2 1.filter; cat 2.filter) | xargs -d '\\n' -n 1 penctl scan none --schema itch50 \
            --filter
        tail -n +3 1.filter | xargs -d '\\n' -n 1 penctl scan none --idl idl --schema md::Book \
            --filter
        penstockd &
        head -1 1.console | cut -c 3- | bash 2>&1 | sort | diff - <(tail -n +2 1.console | sort)
    """,
    "groups": rf"""
        {START}
        {ORDERS}
        penctl channel add replies --schema Order
        penctl queue add audit --channel orders --durable --filter 'size >= 1000'
        echo '{{"account": "A", "size": 1000}}' | penctl publish orders
        printf 'import penstock\nappliance = penstock.Appliance()\n' > start.py
        printf 'def record(order): raise SystemExit(order["size"] != 1000)\n' >> start.py
        cat start.py 1.python | python3
        1.sh
        2.sh
    """,
    "journal": f"""
        {START}
        penstock-feedgen day.itch --events 50000
        1.sh
        2.sh
        penctl sub add desk1 --channel nasdaq --to 127.0.0.1:30001
        head -1 1.console | cut -c 3- | bash
    """,
    "json": """
        echo 'module md { enum Side { BUY, SELL }; struct Level { @decimal(4) int64 price;' > idl
        echo 'long size; }; struct Book { string symbol; Side side; Level best;' >> idl
        echo 'sequence<Level> depth; }; };' >> idl
        penctl scan 1.json --idl idl --schema md::Book --json | diff - 1.json
    """,
    "load": "skip 1.sh 2.sh 1.toml    # they want cores to themselves, or a NIC: test_load.py",
    "monitoring": f"""
        {START}
        head -1 1.console | cut -c 3- | bash
    """,
    "ndr": "skip 1.sh    # a benchmark",
    "performance": "skip 1.sh    # benchmarks",
    "plant": f"""
        {START}
        cp examples/transforms/* . && penctl apply 1.toml
        1.sh
        2.sh
    """,
    "python": f"""
        {START}
        {QUOTES}
        python3 1.python | grep -x 150.2500
    """,
    "schemas": f"""
        {START}
        cp 1.idl md.idl
        1.sh
        penctl scan 1.json --idl 2.idl --schema Order --json | diff - 1.json
        {COMPILE} < 1.cpp
        cc -fsyntax-only -Iinclude 1.c
    """,
    "transforms": f"""
        {START}
        {IEX}
        : > examples/transforms/tops.pcap
        1.sh
        : > none
        penctl scan none --idl examples/transforms/types.idl --schema Trade --code 1.c
        (cat 2.c; echo 'return 1;') > kept.tc && penctl scan none --schema itch50 --code kept.tc
    """,
    "twins": rf"""
        printf '[[port]]\naddress = "10.1.0.2"' > first.toml
        printf '[[port]]\naddress = "10.1.0.3"' > second.toml
        penstockd --config first.toml
        penstockd --config second.toml --state-dir second
        1.sh
        2.sh
        penctl schema gen examples/transforms/types.idl --out types.hpp
        cat include/penstock.hpp types.hpp 1.cpp | {COMPILE}
    """,
}

# What a reader has, and what stands for it here.
STAND_INS = {
    "feeds.example": "10.2.0.1",
    "https://london:7400,https://paris:7400": "$HOME/.local/state/penstock/ctl.sock,paris/ctl.sock",
    "# on 10.1.0.3": "export PENSTOCK_SOCKET=second/ctl.sock",
    "sudo meson install -C build --no-rebuild && sudo ldconfig": "",  # the `installed` fixture
    "/srv/": "srv/",
    "systemctl stop penstock": "",
    "systemctl start penstock": "",
    "--config /etc/penstock/penstock.toml --state-dir /var/lib/penstock": "--state-dir restored",
    "penctl why late": "penctl replay day.itch --to 233.54.12.111:26477\n"
                       "until penctl why late 50000; do sleep 0.1; done\npenctl why late",
}
