"""What an integer instruction computes, from nvdisasm's text and from the decoder's fields.

Both give its result's register, how many words it writes, and the low word's value with an
arbitrary number for each register and constant. Either gives None for another instruction.
"""

import re
import zlib

NUMBER, REGISTER, UNIFORM, PARAMETER, LAUNCH = range(5)
COPY, SUM, PRODUCT = 1, 2, 3


def arbitrary(name):
    return zlib.crc32(name.encode()) | 1


def split(text):
    """The mnemonic, and the operands that are no predicates."""
    mnemonic, _, rest = re.sub(r"^@\S+ ", "", text).partition(" ")
    operands = [operand.strip().replace(".reuse", "") for operand in rest.split(",") if operand]
    return mnemonic, [operand for operand in operands if not re.fullmatch(r"!?U?P\w", operand)]


def value_of(operand):
    if operand.startswith("-"):
        return -value_of(operand[1:])
    if match := re.fullmatch(r"c\[(\w+)\]\[(0x\w+|U?RZ)\]", operand):
        offset = 0 if "RZ" in match[2] else int(match[2], 16)
        return arbitrary(f"c{int(match[1], 16) << 16 | offset}")
    if operand.startswith("0x"):
        return int(operand, 16)
    return 0 if operand.endswith("RZ") else arbitrary(operand)


def from_text(text):
    mnemonic, operands = split(text)
    name, *modifiers = mnemonic.removeprefix("U").split(".")
    is_indexed = any(re.search(r"\[U?R\d", operand) for operand in operands)
    if {"X", "HI", "R", "U8", "S8", "U16", "S16"} & set(modifiers) or is_indexed or not operands:
        return None
    terms = [value_of(operand) for operand in operands[1:] if name not in ("S2R", "S2UR")]
    if name in ("MOV", "LDC", "LDCU", "R2UR", "IADD", "IADD3", "VIADD"):
        value = sum(terms)
    elif name == "IMAD":
        value = terms[0] * terms[1] + terms[2]
    elif name == "LEA":
        value = (terms[0] << terms[2]) + terms[1]
    elif name == "SHF" and operands[2].startswith("0x") and terms[1] < 32:
        value = terms[0] << terms[1]
    else:
        return None
    words = 4 if "128" in modifiers else 2 if {"64", "WIDE"} & set(modifiers) else 1
    return None if operands[0].endswith("RZ") else (operands[0], words, value % 2**32)


def name_of(term):
    return {REGISTER: "R", UNIFORM: "UR", PARAMETER: "c", LAUNCH: "c"}.get(term[0], "SR") + str(
        term[2]
    )


def from_fields(fields):
    if fields["kind"] not in (COPY, SUM, PRODUCT) or fields["words"] == 0:
        return None
    a, b, c = (
        (term[2] if term[0] == NUMBER else arbitrary(name_of(term))) * (-1 if term[1] else 1)
        for term in fields["terms"]
    )
    value = a * b + c if fields["kind"] == PRODUCT else a + b + c
    return name_of(fields["result"]), fields["words"], value % 2**32
