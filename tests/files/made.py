"""Small files of each format, written from the formats' layouts. Each holds `Y` on the axis `X`."""

import struct

import numpy as np

X = 1100 + 20.0 * np.arange(40)
Y = np.round(0.3 + 0.1 * np.sin(X / 90), 4)
WHITE = 20_000 + 5 * X


def _put(data, offset, layout, *values):
    struct.pack_into(layout, data, offset, *values)


def asd(y=Y, version=b"as7", kind=0, white=WHITE):
    header = bytearray(version.ljust(484, b"\0"))
    _put(header, 160, "<6h", 5, 4, 3, 2, 0, 124)
    _put(header, 186, "<B4xffB4xH", kind, X[0], 20, 0 if version == b"ASD" else 2, len(X))
    _put(header, 444, "<2f", 1300, 1700)
    if version == b"ASD":
        return bytes(header) + y.astype("<f4").tobytes()
    return bytes(header) + (y * WHITE).tobytes() + struct.pack("<H16xH", 0xFFFF, 3) + b"abc" + white.tobytes()


def _opus_status(y, factor):
    numbers = {"FXV": 4000.0, "LXV": 600.0, "CSF": factor, "MXY": float(y.astype("<f4").max()) * factor}
    parts = [key.encode() + struct.pack("<xHHd", 1, 4, value) for key, value in numbers.items()]
    return b"".join(
        [*parts, b"NPT" + struct.pack("<xHHi", 0, 2, len(y)), b"DXU\0\3\0\2\0WN\0\0END\0\0\0\0\0"]
    )


def opus(spectra=((0x100F, Y / 2),), factor=2.0, prefix=b""):
    blocks = []
    for kind, y in spectra:
        blocks += [(kind, prefix + y.astype("<f4").tobytes()), (kind | 16, _opus_status(y, factor))]
    start, directory = 24 + 12 * len(blocks), b""
    for kind, content in blocks:
        directory += struct.pack("<3I", kind, len(content) // 4, start)
        start += len(content)
    header = b"\n\n\xfe\xfe" + struct.pack("<d3I", 920622, 24, 40, len(blocks))
    return header + directory + b"".join(content for _, content in blocks)


def spc(order="<", flags=0, exponent=-128, count=1, codes=(3, 2)):
    header = bytearray(512)
    own_axes = flags & 0x40
    version = 0x4B if order == "<" else 0x4C
    _put(
        header,
        0,
        f"{order}3BbI2dI2B",
        flags,
        version,
        0,
        exponent,
        0 if own_axes else 40,
        X[0],
        X[-1],
        count,
        *codes,
    )
    axis = X.astype(f"{order}f4").tobytes() if flags & 0x80 else b""
    bits = 16 if flags & 1 else 32
    values = Y.astype(f"{order}f4")
    if exponent != -128:
        values = np.rint(Y * 2.0 ** (bits - exponent)).astype(f"{order}i{bits // 8}")
    subfile = struct.pack(f"{order}xb14xI12x", exponent, 40) + (axis if own_axes else b"") + values.tobytes()
    return bytes(header) + (b"" if own_axes else axis) + subfile * count


def old_spc():
    header = struct.pack("<2Bh3f2B", 0, 0x4D, 1, 40, X[0], X[-1], 3, 2).ljust(256, b"\0")
    return header + b"".join(struct.pack("<2H", *divmod(round(y * 2**31), 1 << 16)) for y in Y)


def omnic(codes=(3, 11)):
    data = bytearray(b"Spectral Data File\r\n".ljust(500, b"\0"))
    _put(data, 294, "<H", 2)
    _put(data, 304, "<BxII6xBxII", 2, 360, 140, 3, 500, 160)
    _put(data, 360, "<4xIB3xB3x2f", 40, *codes, X[0], X[-1])
    return bytes(data) + (100 * Y).astype("<f4").tobytes()


def foss():
    header = bytearray(896)
    _put(header, 0, "<5H", 2, 2, 1, 40, 2)
    _put(header, 160, "<3H36xH2f20x2f", 2, 10, 30, 1, X[0], X[10], 20, 20)
    _put(header, 384, "16s16s", b"Clay", b"N")
    records = [
        struct.pack("<15sB240x", name, deleted) + Y.astype("<f4").tobytes().ljust(256, b"\0")
        + struct.pack("<2f120x", *values)
        for name, deleted, values in [(b"007", 0, (0, 1.19)), (b"gone", 1, (1, 1)), (b"8", 0, (20, 2))]
    ]  # fmt: skip
    return bytes(header) + b"".join(records)


def _lines(layout, *columns):
    return "".join(layout.format(*row) + "\r\n" for row in zip(X, *columns, strict=True))


def jcamp(body=None, more=""):
    body = body or "##XYDATA=(X++(Y..Y))\n" + _lines("{:g} {:.0f}", Y * 1e4)
    return (
        "##TITLE=a\n##JCAMP-DX=4.24\n##XUNITS=NANOMETERS\n##YUNITS=ABSORBANCE\n##FIRSTX=1100\n##LASTX=1880\n"
        f"##YFACTOR=1E-4\n##NPOINTS=40\n{more}{body}\n##END=\n"
    ).encode()


def sed(names="Wvl\tReflect. %", columns=(100 * Y,)):
    header = f"Comment: \r\nVersion: 2.2\r\nDetectors: 512\r\nChannels: 40\r\nData:\r\n{names}\r\n"
    return (header + _lines("{}" + "\t{}" * len(columns), *columns)).encode()


def sig():
    header = "/*** Spectra Vista SIG Data ***/\r\ninstrument= HI: 1\r\ndata= \r\n"
    return (header + _lines("{}  {}  {}  {}", WHITE, Y * WHITE, 100 * Y)).encode()


def ocean():
    header = "Data from x\r\nNumber of Pixels in Spectrum: 40\r\n>>>>>Begin Spectral Data<<<<<\r\n"
    return (header + _lines("{}\t{}", 100 * Y).replace(".", ",")).encode()


def nirscan():
    header = (
        "Scan Config Name:,C,,\nDigital Resolution:,40,,\nWavelength (nm),Absorbance (AU),Reference Signal\n"
    )
    return (header + _lines("{},{},{}", Y, WHITE)).encode()


def neospectra():
    header = "Sample Name, Device Id, Created At(UTC), Created By, " + ", ".join(map(str, X))
    return f"{header}, \nsoil, Neo_1, 2024-08-22T08:05:56Z, ann, {', '.join(map(str, 100 * Y))}, \n".encode()


def viewspec():
    header = (
        "\0" * 157
        + "\r\nJoin between VNIR and SWIR1 was 1300 nm\r\nWavelength\ta00000.asd.ref\tb00000.asd.ref\r\n"
    )
    return (header + _lines("{}\t{}\t{}", Y, Y / 2)).encode()


def wide(rows=(("a", Y),), header="sample_id"):
    lines = [(header, (f"{x:g}" for x in X)), *rows]
    return "".join(f"{first},{','.join(map(str, numbers))}\n" for first, numbers in lines)


FILES = {
    "new.asd": asd(),
    "old.000": asd(version=b"ASD", kind=1),
    "plain.0": opus(),
    "floats.spc": spc(),
    "big_endian.spc": spc(">", exponent=2),
    "short.spc": spc(flags=0x05, exponent=0, count=3),
    "listed.spc": spc(flags=0x80),
    "own_axes.spc": spc(flags=0xC4, count=2),
    "old.spc": old_spc(),
    "a.spa": omnic(),
    "a.cal": foss(),
    "a.jdx": jcamp(),
    "a.sed": sed(),
    "counts.sed": sed("Wvl\tNorm. DN (Ref.)\tNorm. DN (Target)", (WHITE, Y * WHITE)),
    "a.sig": sig(),
    "ocean.txt": ocean(),
    "nirscan.csv": nirscan(),
    "neospectra.csv": neospectra(),
    "viewspec.txt": viewspec(),
    "rows.csv": wide().encode(),
    "columns.csv": ("nm,a,b\n" + _lines("{},{},{}", Y, Y / 2)).encode(),
    "bare.dpt": _lines("{} {}", Y).encode(),
}
