"""What a table's column holds, going by its heading."""

import re
import unicodedata
from typing import NamedTuple

from flocate.scans.names import bssid

# Headings are compared in lower case, without spaces or punctuation. Where two columns could hold
# the same thing, the one named earlier here does.
_SPELLINGS = {
    "x": "x xm posx positionx xpos xposition coordx xcoord xcoordinate locx ecoord easting "
    "longitude lon lng long",
    "y": "y ym posy positiony ypos yposition coordy ycoord ycoordinate locy ncoord northing "
    "latitude lat",
    "floor": "floor floorid floornumber floorno floorlevel storey story level",
    "building": "building buildingid buildingname bldg",
    "room": "room roomname roomid roomlabel location locationname zone space label",
    "device": "device userid user surveyor username deviceid devicename",
    "device_type": "devicetype phoneid phone devicemodel phonemodel model",
    "time": "time timestamp datetime unixtime epoch ts",
    "date": "date",
    "walk": "walk walkid visit",
    "freq": "freq frequency freqmhz frequencymhz",
    "bands": "bands",
    # A long table has these, and a wide one has a "signal" column for each access point.
    "ap": "bssid mac macaddress ap apid apname apmac accesspoint wap beacon address",
    "signal": "rssi rss signal signalstrength signallevel dbm rssidbm rssdbm signaldbm strength "
    "quality",
    "ssid": "ssid essid",
    "scan": "scan scanid scanno scannumber scanindex fingerprint fingerprintid sample sampleid",
    # UJIIndoorLoc's space is only the nearest room: most of its scans are from the corridor.
    "ignore": "spaceid relativeposition sceneid sampletimes id index unnamed0",
}
_RANKS = {
    spelling: (role, rank)
    for role, spellings in _SPELLINGS.items()
    for rank, spelling in enumerate(spellings.split())
}
DEGREES = frozenset({"longitude", "lon", "lng", "long", "latitude", "lat"})

_UNIT = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]$|(?<=[xyXY])[ _](cm|mm|ft|px)$")
_NUMBERED = re.compile(r"(?i)(w?ap|mac|bssid|rssi?|beacon)[ _-]?\d+")
# Other sensors' values can pass for dBm.
_SENSOR = re.compile(
    r"(acc|accel|accelerometer|gyro?|gyroscope|mag|magnetic|magnetometer|orientation|pos)[xyz]|"
    r"z|alt|altitude|height|elevation|heading|azimuth|yaw|pitch|roll|temp|temperature|noise"
)


class Heading(NamedTuple):
    """`role` is a key of `_SPELLINGS`; "named", an access point; "sensor"; or "unknown"."""

    text: str
    role: str
    key: str = ""
    unit: str = ""
    rank: int = 0


def heading_of(cell: str) -> Heading:
    text = cell.strip()
    if text.startswith("'"):  # how an export marks an access point that is called, say, "room"
        return Heading(text[1:], "named")
    unit = _UNIT.search(text[-40:])
    bare = text.removesuffix(unit[0]) if unit else text
    if bssid(text) or _NUMBERED.fullmatch(text):
        return Heading(text, "named")
    if unit and (unit[1] or "").lower() == "dbm" and key_of(bare) not in _RANKS:
        return Heading(bare, "named")
    key = key_of(bare)
    if key in _RANKS:
        role, rank = _RANKS[key]
        return Heading(text, role, key, key_of(unit[0]) if unit else "", rank)
    return Heading(
        text, "ignore" if not text else "sensor" if _SENSOR.fullmatch(key) else "unknown", key
    )


def key_of(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).lower().replace("°", "deg"))
