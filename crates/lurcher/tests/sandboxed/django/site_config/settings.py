import os

SECRET_KEY = os.environ["DJANGO_SECRET_KEY"]
ALLOWED_HOSTS = ["ferries.example.com"]
INSTALLED_APPS = ["ferries"]
MIDDLEWARE = ["django.middleware.csrf.CsrfViewMiddleware"]
ROOT_URLCONF = "site_config.urls"
DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "ferries", "HOST": "db"}}
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
