"""Cells of known populations, and FCS files of them written as the standard lays them out."""

import numpy as np

MARKERS = {"FITC-A": "CD3", "PE-A": "CD4", "PerCP-A": "CD8", "APC-A": "CD19"}
POPULATIONS = {"helper": [1, 1, 0, 0], "killer": [1, 0, 1, 0], "B": [0, 0, 0, 1]}
SPILLOVER = np.array([[1, 0.2, 0.03, 0], [0.01, 1, 0.15, 0], [0, 0, 1, 0.1], [0, 0, 0.02, 1]])


def stains(n=1_500, shares=(0.5, 0.3, 0.2), seed=0):
    """Each cell's true light in the four markers, and its population."""
    rng = np.random.default_rng(seed)
    kinds = rng.choice(len(POPULATIONS), n, p=shares)
    bright = np.array(list(POPULATIONS.values()))[kinds] * rng.lognormal(9.3, 0.35, (n, 4))
    return bright + rng.normal(20, 60, (n, 4)), kinds


def spillover_text(matrix=SPILLOVER, detectors=MARKERS):
    return ",".join([str(len(detectors)), *detectors, *map(str, np.ravel(matrix))])


def flow_file(signals, **keywords):
    """A flow cytometer's file of these signals, with time and scatter before them."""
    scatter = np.random.default_rng(1).uniform(2e4, 2e5, (len(signals), 2))
    events = np.column_stack([np.arange(len(signals)), scatter, signals])
    channels = {"Time": "", "FSC-A": "", "SSC-A": ""} | MARKERS
    return fcs_file(events, channels, **{"$SPILLOVER": spillover_text()} | keywords)


def fcs_file(events, channels, dtype="<f4", version="3.1", top=262_144, **keywords):
    """The bytes of one data set. `channels` gives each detector's stain, and None leaves a keyword out."""
    data = np.asarray(events).astype(dtype).tobytes()
    dtype = np.dtype(dtype)
    text = {
        "$BYTEORD": "4,3,2,1" if dtype.byteorder == ">" else "1,2,3,4",
        "$DATATYPE": "I" if dtype.kind == "u" else "F" if dtype.itemsize == 4 else "D",
        "$MODE": "L",
        "$NEXTDATA": "0".rjust(8),
        "$PAR": len(channels),
        "$TOT": len(events),
    }
    for n, (detector, stain) in enumerate(channels.items(), 1):
        text |= {f"$P{n}N": detector, f"$P{n}S": stain or None, f"$P{n}B": 8 * dtype.itemsize}
        text |= {f"$P{n}E": "0,0", f"$P{n}R": top}

    def segment(start):
        places = {"$BEGINDATA": f"{start:012}", "$ENDDATA": f"{start + len(data) - 1:012}"}
        pairs = (text | (places if version > "3" else {}) | keywords).items()
        return ("|" + "".join(f"{key}|{value}|" for key, value in pairs if value is not None)).encode()

    start = 58 + len(segment(0))
    offsets = [58, start - 1, start, start + len(data) - 1, 0, 0]
    return f"FCS{version}    {''.join(f'{n:8}' for n in offsets)}".encode() + segment(start) + data
