INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes"]
ALLOWED_HOSTS = ["shop.example.com"]
