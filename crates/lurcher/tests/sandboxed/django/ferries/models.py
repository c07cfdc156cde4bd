from django.db import models


class Sailing(models.Model):
    port = models.TextField()
