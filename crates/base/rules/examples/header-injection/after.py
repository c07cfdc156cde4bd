from http.server import BaseHTTPRequestHandler
from urllib.parse import quote, unquote


class Downloads(BaseHTTPRequestHandler):
    def do_GET(self):
        name = unquote(self.path[1:])
        self.send_response(200)
        self.send_header("Content-Disposition", f"attachment; filename*=UTF-8''{quote(name)}")
        self.end_headers()
