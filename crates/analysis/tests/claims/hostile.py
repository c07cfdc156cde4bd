"""The texts that every function is given."""

import string

SYNTAX = string.punctuation + " \t\r\n"

ADDRESSES = [
    "127.0.0.1",
    "127.8.9.1",
    "10.1.2.3",
    "172.16.0.1",
    "172.31.255.254",
    "192.168.1.1",
    "169.254.1.1",
    "9.9.9.9",
    "::1",
    "fe80::1",
    "fe80::abcd",
    "2620:fe::9",
]

# One for each kind of validator, so that each accepts something. They are also tried with syntax at either end.
WELL_FORMED = [
    "1",
    "ab",
    "true",
    "10.1.2.3",
    "fe80::1%a",
    "v1.a",
    "a.example",
    "a@example.com",
    "/a",
    "2024-01-02",
    "2024-01-02T03:04:05Z",
    "123e4567-e89b-42d3-a456-426614174000",
    "507f1f77bcf86cd799439011",
]

OTHERS = [
    *["", "-1", "1.5", "1e3", "03:04:05", "2024-01", "2024-01-02T03:04:05", "2024-01-02 03:04:05", "PT1S", "USD"],
    *["10.0.0.0/8", "fe80::%a;b/64", "01ARZ3NDEKTSV4RRFFQ69G5FAV", "V1StGXR8_Z5jdHi6B-myT", "cjld2cjxh0000qzrm"],
    *["..", "...", "../a", "a/..", "a/../..", "a/../../b", "....//a", "..\\a", "a\\..", "a..", ". .", " ..", "/etc/a"],
    *[
        "//a.example",
        "///a.example",
        "/\\a.example",
        "\\\\a.example",
        "/\t/a.example",
        " //a.example",
        "http:a.example",
    ],
    *["https://a.example/", "javascript:a()", " JavaScript:a()", "java\tscript:a()", "data:text/html,a"],
    *["<script>a()</script>", "</script><b>", "<img src=a onerror=a()>", "<img src=a onerror=a() ", "<svg/onload=a()>"],
    *['<a href="javascript:a()">b</a>', "<<b>script>a()<</b>/script>", "<b onclick=a()>c</b>", "<!--><script>a()"],
    *["&lt;script&gt;a()&lt;/script&gt;", "%3Cb%3E", "%2e%2e%2f", "\\u003c", 'http://a.example/"onclick="a()'],
    *["' OR 1=1 --", "\\'", '\\"', "''", "'''", "a\\", "$(a)", "`a`", "a;b|c&d", "-a", "--a=b", "*)(a=*", "(a+)+"],
    # Full-width `<`, `'`, `/` and `.`, a line separator, and letters that make Base64 write `+` and `/`.
    *["\uff1cb\uff1e", "\uff07", "\uff0e\uff0e\uff0f", "\u2028", "a\x00b", "\u00ff\u00ff\u00ff>>>???"],
    SYNTAX,
]

TEXTS = list(
    dict.fromkeys(
        [
            *ADDRESSES,
            *WELL_FORMED,
            *OTHERS,
            *(text for mark in SYNTAX for text in (mark, f"a{mark}b", f"1{mark}2", f"caaaa{mark}aaaaa")),
            *(text for mark in SYNTAX for sample in WELL_FORMED for text in (mark + sample, sample + mark)),
        ]
    )
)
