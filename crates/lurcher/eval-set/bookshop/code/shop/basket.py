import base64
import pickle

from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_GET, require_POST


def load(request: HttpRequest) -> set[int]:
    packed = request.session.get("basket")
    return pickle.loads(base64.b64decode(packed)) if packed else set()


@require_GET
def show(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"books": sorted(load(request))})


@require_POST
def add(request: HttpRequest, book_id: int) -> JsonResponse:
    books = load(request) | {book_id}
    response = JsonResponse({"books": sorted(books)})
    packed = base64.b64encode(pickle.dumps(books)).decode()
    request.session["basket"] = packed
    return response
