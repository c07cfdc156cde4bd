from django.urls import path

from . import basket, catalogue, orders

urlpatterns = [
    path("books", catalogue.search),
    path("books/<int:book_id>", catalogue.detail),
    path("books/<int:book_id>/reviews", catalogue.add_review),
    path("books/<int:book_id>/price", catalogue.reprice),
    path("excerpts", catalogue.excerpt),
    path("basket", basket.show),
    path("basket/<int:book_id>", basket.add),
    path("orders", orders.place),
    path("orders/<int:order_id>", orders.show),
    path("orders/<int:order_id>/quantity", orders.change_quantity),
    path("orders/<int:order_id>/pay", orders.pay),
    path("orders/<int:order_id>/cancel", orders.cancel),
    path("gift-cards", orders.redeem),
]
