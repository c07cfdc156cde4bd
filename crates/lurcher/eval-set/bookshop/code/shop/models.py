from django.conf import settings
from django.db import models


class Book(models.Model):
    title = models.CharField(max_length=200)
    price_cents = models.PositiveIntegerField()
    published = models.DateField()


class Review(models.Model):
    book = models.ForeignKey(Book, on_delete=models.CASCADE)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE)
    body = models.TextField()


class Wallet(models.Model):
    user = models.OneToOneField(settings.AUTH_USER_MODEL, on_delete=models.CASCADE)
    cents = models.IntegerField(default=0)


class GiftCard(models.Model):
    code = models.UUIDField(unique=True)
    cents = models.PositiveIntegerField()
    redeemed = models.BooleanField(default=False)


class Order(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.PROTECT)
    book = models.ForeignKey(Book, on_delete=models.PROTECT)
    quantity = models.IntegerField()
    total_cents = models.IntegerField()
    address = models.TextField()
    state = models.CharField(max_length=12, default="open")  # open, paid, shipped or cancelled
