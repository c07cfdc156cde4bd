from django.contrib.auth.decorators import login_required
from django.core.exceptions import BadRequest
from django.db import transaction
from django.db.models import F
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_GET, require_POST

from .models import Book, GiftCard, Order, Wallet


def quantity_of(request: HttpRequest) -> int:
    quantity = int(request.POST["quantity"])
    if not 1 <= quantity <= 20:
        raise BadRequest("Order from 1 to 20 copies")
    return quantity


def own_order(request: HttpRequest, order_id: int) -> Order:
    return get_object_or_404(Order.objects.select_for_update(), pk=order_id, user=request.user)


@require_POST
@login_required
def place(request: HttpRequest) -> JsonResponse:
    book = get_object_or_404(Book, pk=int(request.POST["book"]))
    quantity = quantity_of(request)
    order = Order.objects.create(
        user=request.user,
        book=book,
        quantity=quantity,
        total_cents=book.price_cents * quantity,
        address=request.POST["address"],
    )
    return JsonResponse({"id": order.id}, status=201)


@require_GET
@login_required
def show(request: HttpRequest, order_id: int) -> HttpResponse:
    order = get_object_or_404(Order, pk=order_id)
    if order.user_id != request.user.id:
        return HttpResponse(status=404)
    return JsonResponse({"state": order.state, "total": order.total_cents, "address": order.address})


@require_POST
@login_required
@transaction.atomic
def change_quantity(request: HttpRequest, order_id: int) -> HttpResponse:
    order = own_order(request, order_id)
    if order.state != "open":
        return HttpResponse(status=409)
    order.quantity = quantity_of(request)
    order.total_cents = order.book.price_cents * order.quantity
    order.save()
    return HttpResponse(status=204)


@require_POST
@login_required
@transaction.atomic
def pay(request: HttpRequest, order_id: int) -> HttpResponse:
    order = own_order(request, order_id)
    if order.state != "open":
        return HttpResponse(status=409)
    funded = Wallet.objects.filter(user=request.user, cents__gte=order.total_cents)
    if not funded.update(cents=F("cents") - order.total_cents):
        return HttpResponse(status=402)
    order.state = "paid"
    order.save()
    return HttpResponse(status=204)


@require_POST
@login_required
@transaction.atomic
def cancel(request: HttpRequest, order_id: int) -> HttpResponse:
    order = own_order(request, order_id)
    if order.state not in ("open", "paid"):
        return HttpResponse(status=409)
    if order.state != "open":
        Wallet.objects.filter(user=request.user).update(cents=F("cents") + order.total_cents)
    order.state = "cancelled"
    order.save()
    return HttpResponse(status=204)


@require_POST
@login_required
@transaction.atomic
def redeem(request: HttpRequest) -> HttpResponse:
    card = get_object_or_404(GiftCard.objects.select_for_update(), code=request.POST["code"])
    if card.redeemed:
        return HttpResponse(status=409)
    card.redeemed = True
    card.save()
    Wallet.objects.filter(user=request.user).update(cents=F("cents") + card.cents)
    return HttpResponse(status=204)
