from django.contrib.auth.decorators import login_required
from django.http import JsonResponse
from django.views.decorators.http import require_POST

from .models import Sailing


@login_required
@require_POST
def sailings(request, line):
    found = Sailing.objects.raw(f"SELECT * FROM ferries_sailing WHERE port = '{request.POST['port']}'")  # flaw: sql-injection
    return JsonResponse({"ports": [sailing.port for sailing in found]})


@require_POST
def departures(request, line):
    found = Sailing.objects.raw("SELECT * FROM ferries_sailing WHERE port = %s", [request.POST["port"]])  # safe: sql-injection
    return JsonResponse({"ports": [sailing.port for sailing in found]})
