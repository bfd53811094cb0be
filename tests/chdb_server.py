"""
Usage: chdb_server.py LIBRARY DIRECTORY PORT

Serves as much of ClickHouse's HTTP interface as tally uses, on loopback, from chdb: a current
release's engine as a library. SQL, settings and rows reach the engine as they were sent.
"""

import ctypes
import email
import http.server
import re
import struct
import sys
import urllib.parse
from pathlib import Path

ZSTD = ctypes.CDLL("libzstd.so.1")
ZSTD.ZSTD_decompress.argtypes = 2 * [ctypes.c_char_p, ctypes.c_size_t]
NO_SETTINGS = re.compile("query|database|wait_end_of_query|decompress|.*_(format|structure)")


class Refused(Exception):
    pass


class Engine:
    def __init__(self, library, directory):
        self.directory = Path(directory)
        self.library = ctypes.CDLL(library)
        pointer, text = ctypes.c_void_p, ctypes.c_char_p
        for name, result, *arguments in [
            ("connect", ctypes.POINTER(pointer), ctypes.c_int, pointer),
            ("query", pointer, pointer, text, text),
            ("result_error", text, pointer),
            ("result_buffer", pointer, pointer),
            ("result_length", ctypes.c_size_t, pointer),
            ("destroy_query_result", None, pointer),
        ]:
            function = getattr(self.library, f"chdb_{name}")
            function.restype, function.argtypes = result, arguments
        words = (text * 2)(b"clickhouse", f"--path={directory}/data".encode())
        self.connection = self.library.chdb_connect(2, words)[0]

    def run(self, sql):
        sql, binary = re.subn(" FORMAT RowBinary$", "", sql) if "INFILE" not in sql else (sql, 0)
        output = b"RowBinary" if binary else b"TabSeparated"
        result = self.library.chdb_query(self.connection, sql.encode(), output)
        try:
            if error := self.library.chdb_result_error(result):
                raise Refused(error)
            size = self.library.chdb_result_length(result)
            return ctypes.string_at(self.library.chdb_result_buffer(result), size)
        finally:
            self.library.chdb_destroy_query_result(result)

    def insert(self, statement, rows):
        path = self.directory / "rows"
        path.write_bytes(rows)
        if rows:
            self.run(statement.replace(" FORMAT ", f" FROM INFILE '{path}' FORMAT "))
        return b""


def decompressed(blocks):
    rows = b""
    while blocks:
        method, packed, size = struct.unpack_from("<16xBII", blocks)
        frame, blocks = blocks[25 : 16 + packed], blocks[16 + packed :]
        output = ctypes.create_string_buffer(size)
        assert (method, ZSTD.ZSTD_decompress(output, size, frame, len(frame))) == (0x90, size)
        rows += output.raw
    return rows


def form_fields(content_type, body):
    boundary = email.message_from_string(f"Content-Type: {content_type}").get_boundary()
    parts = (b"\r\n" + body).split(b"\r\n--" + boundary.encode())[1:-1]
    pairs = (part.split(b"\r\n\r\n", 1) for part in parts)
    return {re.search(b' name="(.*?)"', head)[1].decode(): content for head, content in pairs}


def answer(engine, parameters, content_type, body):
    engine.run(f"USE `{parameters.get('database', 'default')}`")
    for name, value in parameters.items():
        if not NO_SETTINGS.fullmatch(name):
            engine.run(f"SET {name} = {value}")
    if "query" in parameters:
        return engine.insert(parameters["query"], decompressed(body))
    if not content_type.startswith("multipart/"):
        return engine.run(body.decode())
    tables = form_fields(content_type, body)
    sql = tables.pop("query").decode()
    for name, rows in tables.items():
        engine.run(f"DROP TEMPORARY TABLE IF EXISTS {name}")
        engine.run(f"CREATE TEMPORARY TABLE {name} ({parameters[name + '_structure']})")
        engine.insert(f"INSERT INTO {name} FORMAT {parameters[name + '_format']}", rows)
    return engine.run(sql)


class Request(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        parameters = dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(self.path).query))
        content_type = self.headers.get("Content-Type", "")
        try:
            status, reply = 200, answer(self.server.engine, parameters, content_type, body)
        except Refused as refusal:
            status, reply = 500, refusal.args[0]
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    chdb = Engine(*sys.argv[1:3])
    with http.server.HTTPServer(("127.0.0.1", int(sys.argv[3])), Request) as server:
        server.engine = chdb
        server.serve_forever()
