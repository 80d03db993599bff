"""The decoders, on published bytes, on a real capture, and on whatever hypothesis makes of them."""

import struct
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.errors import UserError
from instrument.protocols import Garbled, asd_replies, float_counts, text_field
from instrument.protocols.nirone_replies import line_with, number_in
from instrument.protocols.nirscan_frames import Answer, Command, Outcome, UartRequest, UsbRequest
from instrument.protocols.nirscan_scan import Section, decode_scan
from instrument.transports.tcp import parse_address
from tests.instrument.emulators.nirscan import NirscanUart, scan_file, wavelengths

SECTION = (900, 1700, 6, 228)
SIGNAL = np.arange(228) * 1000 - 5000
PIECE = UartRequest(Command.NEXT_PIECE, 9)


def uart_frame(data, sequence=9):
    return NirscanUart.frame(None, 0xC0, sequence, b"\x2e\x00", data)


def test_the_real_capture_gives_its_228_points(shared):
    captures = shared / "instruments/captures"
    replies = (captures / "nirscan_nano_usb_replies.bin").read_bytes()
    pieces = [replies[start : start + 520] for start in range(0, len(replies), 520)]
    file = b"".join(UsbRequest(Command.NEXT_PIECE, piece[1]).answer_in(piece).data for piece in pieces)
    assert file == (captures / "nirscan_nano_scan_blob.bin").read_bytes()
    expected = np.loadtxt(captures / "nirscan_nano_expected.csv", delimiter=",", skiprows=1)
    scan = decode_scan(file)
    assert len(expected) == 228 and (scan.serial, scan.gain, scan.black_level) == ("6100039", 64, 21206)
    np.testing.assert_allclose(scan.wavelengths_nm, expected[:, 0], rtol=0, atol=1e-6)
    np.testing.assert_array_equal(scan.intensities, expected[:, 1])


@pytest.mark.parametrize("sectioned", [False, True])
@pytest.mark.parametrize("width", [6, 7])
def test_both_layouts_of_a_scan_file_decode(sectioned, width):
    section = (900, 1700, width, 228)
    scan = decode_scan(scan_file(section, SIGNAL, 20000, gain=8, counter=5, sectioned=sectioned))
    np.testing.assert_array_equal(scan.intensities, SIGNAL)
    np.testing.assert_allclose(scan.wavelengths_nm, wavelengths(*section), rtol=1e-12)
    assert (scan.gain, scan.counter, scan.detector_temperature_c) == (8, 5, 25.75)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (scan_file(SECTION, SIGNAL, 0, method=1), "Hadamard"),
        (scan_file(SECTION, SIGNAL, 0, gain=0), "could not set its gain"),
        (scan_file(SECTION, SIGNAL[:200], 0), "wrong number of readings"),
        (scan_file((700, 1700, 6, 228), SIGNAL, 0), "does not reach 700 nm"),
        (scan_file(SECTION, SIGNAL, 0)[:3000], "not a scan file"),
    ],
    ids=["hadamard", "gain", "count", "range", "cut"],
)
def test_a_scan_file_that_cannot_be_used_is_refused(file, message):
    with pytest.raises(UserError, match=message):
        decode_scan(file)


@settings(max_examples=300)
@given(st.booleans(), st.integers(0, 330), st.binary(min_size=1, max_size=8))
def test_a_damaged_scan_file_is_refused_or_consistent(sectioned, place, damage):
    file = bytearray(scan_file(SECTION, SIGNAL, 20000, sectioned=sectioned))
    file[place : place + len(damage)] = damage
    with suppress(UserError):
        scan = decode_scan(bytes(file))
        assert len(scan.intensities) == len(scan.wavelengths_nm) and np.isfinite(scan.wavelengths_nm).all()


def test_requests_and_replies_match_the_firmware():
    assert UsbRequest(Command.START_SCAN, 0, b"\0").encode() == bytes.fromhex("40 00 03 00 18 02 00")
    request = UartRequest(Command.OPEN_FILE, 0, b"\0")
    assert request.encode() == bytes.fromhex("41424344 F0000000 C0000300 2D0000 44434241")
    reply = bytes.fromhex("41424344 EF010000 C0000600 2D00 EE0E0000 44434241")
    assert request.answer_in(reply) == Answer(Outcome.GOOD, struct.pack("<I", 3822))
    configuration = Section(*SECTION).configuration()
    assert len(configuration) == 91 and configuration.startswith(b"tpl\0\x5b\0\0\0S(cvc#c#vvcvv)\0")
    assert configuration.endswith(bytes.fromhex("8403 A406 06 E400 0100"))


def test_no_nirscan_command_can_destroy_stored_data():
    harmful = "2702 3602 2902 3002 3202 2102 0e01 0b04 2f00 2500 2a00"
    assert not {bytes(command.value[1:]).hex() for command in Command} & set(harmful.split())


data_with_markers = st.lists(st.sampled_from([b"ABCD", b"DCBA"]) | st.binary(max_size=40), max_size=12).map(
    b"".join
)


@given(data_with_markers, st.binary(max_size=30), st.data())
def test_a_uart_reply_is_found_after_noise_and_old_frames_but_only_when_whole(data, noise, draw):
    stream = noise + uart_frame(b"old", sequence=8) + uart_frame(data)
    assert PIECE.answer_in(stream) == Answer(Outcome.GOOD, data)
    assert PIECE.answer_in(stream[: draw.draw(st.integers(0, len(stream) - 1))]) is None


@settings(max_examples=200)
@given(data_with_markers, st.integers(1, 255), st.data())
def test_a_uart_reply_with_any_wrong_byte_is_never_taken(data, flip, draw):
    frame = bytearray(uart_frame(data))
    frame[draw.draw(st.integers(0, len(frame) - 1))] ^= flip
    with suppress(Garbled):
        assert PIECE.answer_in(bytes(frame)) is None


@settings(max_examples=100)
@given(st.sampled_from([b"", b"\xc0\x09", b"ABCD\0\0\0\0\xc0\x09", b"\0\0\0\x64", b"x: "]), st.binary())
def test_no_bytes_make_a_decoder_fail_in_any_other_way(start, rest):
    data = start + rest
    for decode in (
        PIECE.answer_in,
        UsbRequest(Command.NEXT_PIECE, 9).answer_in,
        decode_scan,
        lambda data: asd_replies.whole_reply(asd_replies.CONTROLLED, data),
        lambda data: asd_replies.check_status(data.ljust(8)),
        lambda data: asd_replies.decode_spectrum(data.ljust(8860, b"\0")[::-1]),
        lambda data: number_in(line_with(b":", data + b"\r") or ""),
    ):
        with suppress(UserError):
            decode(data)
    assert text_field(data).isprintable()


@pytest.mark.parametrize("shift", [1, 2, 3])
@pytest.mark.parametrize("dtype", ["<f4", ">f4"])
def test_floats_that_are_out_of_step_are_refused(shift, dtype):
    data = np.random.default_rng(0).uniform(1000, 30000, 513).astype(dtype).tobytes()
    assert float_counts(data, dtype).min() >= 1000
    with pytest.raises(Garbled):
        float_counts(data[shift : shift + 2048], dtype)


def test_asd_replies_have_their_documented_sizes():
    layouts = ["VERSION", "RESTORED", "PARAMETER", "OPTIMISED", "CONTROLLED", "SPECTRUM"]
    assert [getattr(asd_replies, name).size for name in layouts] == [50, 7616, 50, 28, 20, 8860]


@pytest.mark.parametrize("line", [b"\nlow: 1550.0\r", b"a: b:1.55e+03\n", b"x\r\nlow : +1550 nm\r\n"])
def test_a_nirone_number_is_read_whatever_its_label(line):
    assert number_in(line_with(b":", line)) == 1550
    assert line_with(b":", line.rstrip()) is None


def test_addresses():
    assert parse_address(" 127.0.0.1 ", 8080) == ("127.0.0.1", 8080)
    assert parse_address("[::1]:81", 8080) == ("::1", 81)
    for text in [
        "",
        ":80",
        "localhost:0",
        "localhost:99999",
        "localhost:x",
        "http://localhost",
        "a@localhost",
    ]:
        with pytest.raises(UserError, match="HOST:PORT"):
            parse_address(text, 8080)
