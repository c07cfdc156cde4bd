from django.urls import path

from ferries import views

urlpatterns = [
    path("lines/<int:line>/sailings/", views.sailings),
    path("lines/<int:line>/departures/", views.departures),
]
