"""Small WARC files, written by hand so that they can be wrong on purpose."""

import gzip


def record(address, block, kind="response", date="2024-03-05T10:00:00Z", length=None):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {address}\r\nWARC-Date: {date}\r\n"
    return f"{head}Content-Length: {len(block) if length is None else length}\r\n\r\n".encode() + block + b"\r\n\r\n"


def response(body=b"", *headers, status=200, media_type="text/html"):
    return "\r\n".join([f"HTTP/1.1 {status} Fine", f"Content-Type: {media_type}", *headers, "", ""]).encode() + body


def page(address, *links, **options):
    body = "<html><body>" + "".join(f'<a href="{link}">text</a>' for link in links) + "</body></html>"
    return record(address, response(body.encode()), **options)


def members(records):
    return [gzip.compress(each, mtime=0) for each in records]
