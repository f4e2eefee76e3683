import gzip
import random

import pytest

from flocate.scans import Scan, read_scans

A, B, C = "aa:bb:cc:00:11:22", "aa:bb:cc:00:11:23", "0a:0b:cc:00:01:24"
CLEAN = f"""device,time,building,floor,x,y,room,{A},{B},{C}
pi-1,1710410405,A,2,12.5,3.25,lab,-61,100,-70
pi-2,1710513000,B,-1,1012.75,7.125,Küche,100,-55,-71.5
"""
SCANS = [
    Scan({A: -61, C: -70}, "A", 2, 12.5, 3.25, "lab", 1710410405, "pi-1"),
    Scan({B: -55, C: -71.5}, "B", -1, 1012.75, 7.125, "Küche", 1710513000, "pi-2"),
]
HEADER, BODY = CLEAN.split("\n", 1)


def each_row(change):
    return "".join(",".join(change(line.split(","))) + "\n" for line in CLEAN.splitlines())


def with_column(*cells):
    return "".join(f"{line},{cell}\n" for line, cell in zip(CLEAN.splitlines(), cells, strict=True))


def dated(first, second):
    return CLEAN.replace("1710410405", first).replace("1710513000", second)


SAME = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "titles": "Survey, spring\nBuilding,A\nFloor,-1\n,,,,,,,,,\n\n" + CLEAN,
    "group headings": "Who,,Position,,,,,Signal,,\n" + CLEAN,
    "units row": f"{HEADER}\n,s,,,m,m,,dBm,dBm,dBm\n{BODY}",
    "units in headings": CLEAN.replace("x,y", "X (m),Y [m]").replace(A, f"{A} (dBm)"),
    "centimetres": CLEAN.replace("x,y", "x_cm,y_cm")
    .replace("12.5,3.25", "1250,325")
    .replace("1012.75,7.125", "101275,712.5"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,,,,,\n  \n"),
    "total row": CLEAN + "Total,,,1,1025.25,10.375,,39,45,-141.5\n",
    "two files joined": f"{HEADER}\n" + BODY.replace("\n", f"\n\ufeff{HEADER}\n", 1),
    "capitals": f"{HEADER.upper()}\n{BODY}",
    "other headings": CLEAN.replace("floor,x,y,room", "Floor No.,Pos X,pos_y,Location"),
    "reversed": each_row(reversed),
    "quoted": each_row(lambda row: [f'"{cell}"' for cell in row]),
    "spaced": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "blank": CLEAN.replace(",100,", ",,"),
    "NaN": CLEAN.replace(",100,", ",NaN,"),
    "100.0": CLEAN.replace(",100,", ",100.0,"),
    "zero": CLEAN.replace(",100,", ",0,"),
    "-110": CLEAN.replace(",100,", ",-110,"),
    "-100": CLEAN.replace(",100,", ",-100,"),
    "BSSID spellings": CLEAN.replace(A, "AA-BB-CC-00-11-22")
    .replace(B, "aabb.cc00.1123")
    .replace(C, "a:b:cc:0:1:24"),
    "typographic minus": CLEAN.replace(",-", ",−"),
    "thousands": CLEAN.replace("1012.75", '"1,012.75"'),
    "decomposed accent": CLEAN.replace("ü", "u\u0308"),
    "text column": with_column("notes", "door open", ""),
    "counter": with_column("row", "1", "2"),
    "magnetometer": with_column("mag_x", "-35", "-40"),
    "milliseconds": dated("1710410405000", "1710513000000"),
    "ISO dates": dated("2024-03-14T10:00:05Z", "2024-03-15 16:30:00.000+02:00"),
    "day first": dated("14/03/2024 10:00:05", "15.03.24 14:30"),
    "month first": dated("3/14/2024 10:00:05 AM", "3/15/2024 2:30 PM"),
    "month names": dated("14 Mar 2024 10:00:05", '"Friday, March 15, 2024 14:30"'),
    "compact dates": dated("20240314100005", "20240315T143000Z"),
    "date and time apart": dated("2024-03-14,10:00:05", "2024-03-15,14:30").replace(
        ",time", ",date,time"
    ),
    "long": f"""time,device,building,floor,x,y,room,SSID,BSSID,RSSI
1710410405,pi-1,A,2,12.5,3.25,lab,home,{A},-61
1710513000,pi-2,B,-1,1012.75,7.125,Küche,home,{B},-55
1710410405,pi-1,A,2,12.5,3.25,lab,shy_nomap,{B},-40
1710410405,pi-1,A,2,12.5,3.25,lab ,home,{C.upper()},-70 dBm
1710513000,pi-2,B,-1,1012.75,7.125,Küche,home,{C},-71.5
""",
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_table_as_people_save_it_gives_the_same_scans(read, content):
    assert read(content) == SCANS


PERCENT = CLEAN.replace(",100,", ",,").replace("-61", "78").replace("-70", "60%")
SETTLED = {
    "--quality": (PERCENT.replace("-55", "90").replace("-71.5", "57"), {"quality": "percent"}),
    "--not-heard=-200": (CLEAN.replace(",100,", ",-200,"), {"not_heard": (-200,)}),
    "--encoding cp1252": (CLEAN.encode("cp1252"), {"encoding": "cp1252"}),
    "--encoding utf-16": (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
    "--dates serial": (dated("45365.41672454", "45366.60416667"), {"dates": "serial"}),
    "--column HEADING=y": (CLEAN.replace(",y,", ",Hoch,"), {"columns": (("hoch", "y"),)}),
    "--decimal": (CLEAN.replace("7.125", '"7,125"'), {"decimal": "comma"}),
}


@pytest.mark.parametrize("option", SETTLED)
def test_a_doubtful_table_names_the_option_that_settles_it(read, refusal, option):
    content, options = SETTLED[option]
    assert option in refusal(content)
    assert read(content, **options) == SCANS


def test_a_thousands_point_is_not_taken_for_a_decimal_one(read, refusal):
    table = "x;y;ap1\n1.234;2,5;-50\n"
    assert "--decimal" in refusal(table)
    assert read(table, decimal="comma")[0].x == 1234


def test_one_clear_date_settles_the_others(read, refusal):
    table = "time,room,ap1\n01/02/2024,a,-50\n"
    assert "--dates day-first" in refusal(table)
    assert read(table, dates="day-first")[0].time == 1706745600
    assert read(table + "01/13/2024,a,-50\n")[0].time == 1704153600
    assert "line 4" in refusal(table + "01/13/2024,a,-50\n13/01/2024,a,-50\n")


@pytest.mark.parametrize("header", ["lat,lon", "y,x"])
def test_degrees_need_an_origin(read, refusal, header):
    table = f"{header},ap1\n51.5,-0.1,-50\n51.5001,-0.0998,-60\n"
    assert "--origin=51.500,-0.100" in refusal(table)
    second = read(table, origin=(51.5, -0.1))[1]
    assert (second.x, second.y) == pytest.approx((13.89, 11.13), abs=0.01)
    assert read(table, metres=True)[1].y == 51.5001
    assert "far from --origin" in refusal(table, origin=(-0.1, 51.5))


def test_a_heap_at_a_plausible_signal_is_asked_about(read, refusal):
    table = "room,ap1,ap2\n" + "".join(f"a,-{40 + i},-95\n" for i in range(30))
    assert "--not-heard=-95" in refusal(table)
    assert read(table, not_heard=(-95,))[0].rss == {"ap1": -40}
    assert read(table, not_heard=())[0].rss == {"ap1": -40, "ap2": -95}


def test_what_is_left_out_is_said(read):
    read(with_column("Etage", "1", "2").replace(",100,", ",-110,"))
    assert "'Etage'" in read.notes[0]
    assert "-110" in read.notes[1]


def test_access_points_may_have_any_name(read):
    scans = read("room,count,Home Net,north\nlab,1,-50,\nlab,100,,-60\nlab,3,-51,-61\n")
    assert [scan.rss for scan in scans[:2]] == [{"Home Net": -50}, {"north": -60}]


def test_numbered_scans_may_have_a_time_for_each_reading(read):
    table = "scan,time,room,mac,level,frequency\n1,10,a,p,-50,2412\n1,11,a,q,-60,5.18\n"
    assert read(table) == [
        Scan({"p": -50, "q": -60}, room="a", time=10, freq={"p": 2412, "q": 5180})
    ]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "no scans"),
        (HEADER, "no scans"),
        ("hello\n", "neither a scan log nor a table"),
        ("-50,-60,1.5,2\n-51,-61,1.5,2\n", "header"),
        (CLEAN[:-12], "line 3: the row has 8 cells"),
        (CLEAN.replace("12.5", "12,5", 1), "line 2: the row has 11 cells"),
        (CLEAN.replace("lab", '"lab'), "quote"),
        (CLEAN.replace("-55", "-5x"), f"line 3: in column '{B}', '-5x' is not a number"),
        ("room,home,cafe\na,-50,-60\na,-5x,-60\n", "line 3: in column 'home'"),
        ("room,home,cafe\na,50,60\n", "--quality"),
        (CLEAN.replace("A,2", "A,ground"), "floor 'ground'"),
        (CLEAN.replace("12.5,3", ",3"), "only one of x and y"),
        (CLEAN.replace("x,y", "x (px),y (px)"), "Convert them to metres"),
        (CLEAN.replace(B, A.upper()), "two columns"),
        (dated("yesterday", "1"), "time 'yesterday'"),
        ("room,Sender,Pegel\na,p,-50\n", "--column HEADING=ap"),
        ("room,x,y\na,1,2\n", "no column holds signals"),
        ("room,bssid,rssi\na,p,-50\na,q,-60\na,p,-51\n", "heard twice"),
        ("room,bssid,rssi\na,p,-50\n,q,-60\n", "Fill its labels down"),
        ("scan,time,room,bssid,rssi\n1,9,a,p,-50\n1,9,b,q,-60\n", "differ in a label"),
        ("time,bssid,rssi\n1,p,-50\n2,q,-60\n3,p,-50\n4,q,-60\n", "a time or place of its own"),
        (b"PK\x03\x04rest", "Save the table as CSV"),
        (gzip.compress(CLEAN.encode())[:-9], "gzip"),
    ],
)
def test_a_broken_table_is_refused_with_the_cause(refusal, content, words):
    assert words in refusal(content)


@pytest.mark.parametrize("unheard", ["100", "", "0", "NaN", "-200"])
@pytest.mark.parametrize("labels_before", [0, 1, 3])
def test_many_sparse_columns_read_as_few_do(read, unheard, labels_before):
    rng, aps = random.Random(1), [f"ap{i}" for i in range(40)]
    scans = [
        Scan({ap: -rng.randint(30, 100) for ap in rng.sample(aps, i % 9)}, None, -1, 100, -i)
        for i in range(60)
    ]

    def line(labels, cells):
        return ",".join(map(str, labels[:labels_before] + cells + labels[labels_before:])) + "\n"

    rows = [line([s.x, s.y, s.floor], [s.rss.get(ap, unheard) for ap in aps]) for s in scans]
    rows[7] = rows[7].replace(f",{unheard},", ",n/a,", 1)
    assert read(line(["x", "y", "floor"], aps) + "".join(rows), not_heard=(-200,)) == scans


def test_ujis_placeholders_are_no_rooms_or_devices(read):
    table = (
        "wap001,LONGITUDE,LATITUDE,FLOOR,BUILDINGID,SPACEID,RELATIVEPOSITION,USERID,PHONEID\n"
        "-50,-7541.26,4864920.77,2,0,106,1,2,23\n"
        "-50,-7541.26,4864920.77,0,0.0,0,0,0,0\n"
    )
    surveyed, placeholders = read(table)
    assert surveyed == Scan({"WAP001": -50}, "0", 2, -7541.26, 4864920.77, None, None, "2", "23")
    assert [scan.room for scan in read(table, columns=(("spaceid", "room"),))] == ["106", None]
    assert placeholders == Scan({"WAP001": -50}, "0", 0, -7541.26, 4864920.77, device_type="0")


def test_the_published_tables(shared):
    uji = read_scans(shared / "data/uji/trainingData.csv.gz")
    assert (len(uji), sum(not scan.rss for scan in uji)) == (19_937, 76)
    assert len({scan.device for scan in uji}) == 18
    assert len({(scan.building, scan.floor) for scan in uji}) == 13
    sod = read_scans(shared / "data/sod-hcxy/Training_HCXY_AP_30.csv.gz")
    assert (len(sod), len({scan.device for scan in sod})) == (11_370, 6)
    assert all(ap.startswith("MAC") for scan in sod for ap in scan.rss)
