from pathlib import Path

from django.conf import settings
from django.contrib.auth.decorators import login_required, permission_required
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_GET, require_POST

from .models import Book, Review

ORDERINGS = {"title": "title", "newest": "published DESC", "cheapest": "price_cents"}


@require_GET
def search(request: HttpRequest) -> JsonResponse:
    sort = request.GET.get("sort", "title")
    ordering = ORDERINGS.get(sort, "title")
    query = f"SELECT id, title FROM shop_book WHERE title ILIKE %s ORDER BY {ordering} LIMIT 50"
    books = Book.objects.raw(query, [f"%{request.GET.get('q', '')}%"])
    return JsonResponse({"books": [{"id": book.id, "title": book.title} for book in books]})


@require_GET
def detail(request: HttpRequest, book_id: int) -> HttpResponse:
    book = get_object_or_404(Book, pk=book_id)
    return render(request, "shop/book.html", {"book": book, "reviews": Review.objects.filter(book=book)[:50]})


@require_POST
@login_required
def add_review(request: HttpRequest, book_id: int) -> HttpResponse:
    book = get_object_or_404(Book, pk=book_id)
    Review.objects.create(book=book, author=request.user, body=request.POST["body"][:4000])
    return HttpResponse(status=201)


@require_POST
@permission_required("shop.change_book", raise_exception=True)
def reprice(request: HttpRequest, book_id: int) -> HttpResponse:
    Book.objects.filter(pk=book_id).update(price_cents=int(request.POST["cents"]))
    return HttpResponse(status=204)


@require_GET
def excerpt(request: HttpRequest) -> FileResponse:
    root = Path(settings.EXCERPT_ROOT).resolve()
    target = (root / request.GET["file"]).resolve()
    if not target.is_relative_to(root) or not target.is_file():
        raise Http404
    return FileResponse(target.open("rb"), as_attachment=True)
