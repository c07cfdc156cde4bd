from django.contrib.auth.decorators import login_required
from django.db import models
from django.http import JsonResponse
from django.urls import path


class Invoice(models.Model):
    owner = models.ForeignKey("auth.User", on_delete=models.CASCADE)
    total = models.IntegerField()


@login_required
def show(request, pk):
    invoice = Invoice.objects.get(pk=pk, owner=request.user)
    return JsonResponse({"total": invoice.total})


urlpatterns = [path("invoices/<int:pk>", show)]
