"""Settings. Only environment variables tell an embedded site from a production one; a comment says what each does."""

import os
from importlib.resources import files
from typing import Annotated, Any
from urllib.parse import urlsplit

import environ
from pydantic import Field, FiniteFloat

from datajoust.data.file_cache import DEFAULT_MEGABYTES
from datajoust.sandbox.spec import Resources
from datajoust_platform import environment as env
from datajoust_platform.home import CACHE_NAME, DATABASE_FILE, SECRET_KEY_FILE, home_folder, kept_secret
from datajoust_platform.storage import s3_options

HOME = home_folder()  # Holds an embedded site, the secret key and the cache. Default: the user's data folder

# Set it when processes do not share a home folder. Default: a random one, kept in that folder
SECRET_KEY = env.text("SECRET_KEY") or kept_secret(SECRET_KEY_FILE, 50)
DEBUG = env.flag("DEBUG")  # Shows Django's debug pages, which can reveal hidden data.

SITE_URL = env.web_address("SITE_URL")  # The public address. Without it, the site answers only on loopback.
METRICS_TOKEN = env.text("METRICS_TOKEN")  # The bearer token for `/metrics`, which is off without one.
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if SITE_URL:
    ALLOWED_HOSTS.append(urlsplit(SITE_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
_hsts_seconds = env.count("HSTS_SECONDS", 30 * 86_400, least=0)  # How long browsers insist on TLS. 0 is off.
_hsts_subdomains = env.flag("HSTS_SUBDOMAINS")  # Extends HSTS to subdomains, with `preload`. It is hard to undo.
if SITE_URL.startswith("https:"):
    # The server itself speaks no TLS, so such an address means that a proxy stands in front.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    ALLAUTH_TRUSTED_PROXY_COUNT = 1
    SECURE_SSL_REDIRECT, SECURE_SSL_HOST = True, urlsplit(SITE_URL).netloc
    SECURE_REDIRECT_EXEMPT = ["^api/"]  # for the operator's scripts, on the server's own port
    SECURE_HSTS_SECONDS = _hsts_seconds
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = _hsts_subdomains
    # These two ask for that, but it binds hosts that are not this site, and browsers do not let it be taken back.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

INSTALLED_APPS = [
    "datajoust_platform",
    "datajoust_platform.accounts",
    # By layers: each imports only those after it.
    "datajoust_challenges.archives",
    "datajoust_challenges.browsing",
    "datajoust_challenges.containers",
    "datajoust_challenges.discussion",
    "datajoust_challenges.harvest",
    "datajoust_challenges.kits",
    "datajoust_challenges.own_workers",
    "datajoust_challenges.review",  # Hooks connect in this order, and a review's refusal of a change comes first.
    "datajoust_challenges.prompting",
    "datajoust_challenges.webhooks",
    "datajoust_challenges.catalog",
    "datajoust_challenges.console",
    "datajoust_challenges.leaderboards",
    "datajoust_challenges.submissions",
    "datajoust_challenges.transfers",
    "datajoust_challenges.teams",
    "datajoust_challenges.mail",
    "datajoust_challenges.hosting",
    "datajoust_challenges.api",
    "datajoust_challenges.audit",
    "datajoust_challenges.repeats",
    "datajoust_challenges.jobs",
    "ninja",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "django_htmx",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "datajoust_platform.middleware.add_content_policy",
    "datajoust_platform.health.answer_probes",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "datajoust_platform.logs.RequestLog",
    "datajoust_platform.middleware.shape_api_errors",
    "datajoust_platform.middleware.keep_pages_private",
    "datajoust_platform.shedding.shed_pages",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "datajoust_platform.accounts.second_factor.require_of_organizers",
    "datajoust_platform.middleware.refuse_large_requests",
    "datajoust_platform.middleware.take_held_files",
    "django.contrib.messages.middleware.MessageMiddleware",
    "datajoust_challenges.repeats.middleware.answer_repeats",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
ROOT_URLCONF = "datajoust_platform.urls"
WSGI_APPLICATION = "datajoust_platform.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["datajoust_challenges.base.extensions", "datajoust_challenges.repeats.middleware"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "datajoust_platform.accounts.views.features",
            ],
        },
    }
]
TIME_ZONE = "UTC"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
DATA_UPLOAD_MAX_MEMORY_SIZE = 12 * 2**20  # room for a folder's description, with its pages

# Database

# Such as `postgres://user:password@host/name`. Default: SQLite
_database_url = env.url("DATABASE_URL", "postgres", "postgresql", "sqlite", parse=environ.Env.db_url_config)
DATABASES: dict[str, dict[str, Any]] = {
    "default": environ.Env.db_url_config(_database_url)
    if _database_url
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / DATABASE_FILE}
}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # IMMEDIATE takes the write lock at BEGIN, which gives SQLite what row locks give PostgreSQL.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",  # What is erased must leave the file.
    }
else:
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
CACHES = {
    # Limits on sign-in attempts are counted here, so all web processes must share it.
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "datajoust_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    },
    # Leaderboards' rows, by version. Each process has its own, and reads it only after the checks on who may see them.
    "boards": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "LOCATION": "boards", "TIMEOUT": 60},
}

# Files

S3_BUCKET = env.text("S3_BUCKET")  # Keeps files in this bucket. Keys and region come from `AWS_` variables.
S3_ENDPOINT_URL = env.web_address("S3_ENDPOINT_URL")  # The store as the site reaches it. Default: Amazon S3
S3_PUBLIC_URL = env.web_address("S3_PUBLIC_URL")  # The store as participants reach it. Turns on signed links.
if S3_PUBLIC_URL:
    env.required("S3_BUCKET", "S3_PUBLIC_URL")
CACHE_FOLDER = HOME / CACHE_NAME
CACHE_MB = env.count("CACHE_MB", DEFAULT_MEGABYTES)  # The size of a machine's cache of S3 files, or an own worker's.
STORAGES = {
    "default": {
        "BACKEND": "datajoust_platform.s3.S3Store",
        "OPTIONS": s3_options(S3_BUCKET, S3_ENDPOINT_URL or None),
    }
    if S3_BUCKET
    else {"BACKEND": "datajoust_platform.storage.LocalStore", "OPTIONS": {"location": HOME / "files"}},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
STATIC_URL = "static/"
STATICFILES_DIRS = [("drawing", str(files("datajoust.results.html") / "styles"))]
# Served from the installed packages, so that no deployment needs `collectstatic`.
WHITENOISE_USE_FINDERS = True

# Workers

WEB_PROCESSES = env.count("WEB_PROCESSES", 2)  # Web server processes, of eight threads each.
# How many submissions are scored at once. Default: one for each core, up to 4
WORKER_PROCESSES = env.count("WORKER_PROCESSES", min(os.cpu_count() or 1, 4))
# How many long jobs, such as trainings, a worker runs at once beside those. 0 leaves them to other workers.
LONG_PROCESSES = env.count("LONG_PROCESSES", 1, least=0)
# A worker's GPUs, by index or UUID, or `none`. Two jobs may share one that is listed twice. Default: all
GPUS = env.names("GPUS")
NICENESS = env.count("NICENESS", 10, least=0)  # How far scoring gives way to pages. 0 gives equal shares.
GENERATORS = env.generators("GENERATORS")  # JSON with the generators that prompting tracks may name.
# Pretrained models that tracks may load: hub names, `NAME@REVISION` or folders, separated by commas.
ALLOWED_MODELS = env.names("ALLOWED_MODELS")
LEASE_SECONDS = env.count("LEASE_SECONDS", 30)  # How soon a dead worker's job is queued again.
# The time limit of one attempt at a job. A training or a container gets its track's time on top.
CELERY_TASK_TIME_LIMIT = env.count("SCORING_SECONDS", 1800)
CELERY_TASK_DEFAULT_QUEUE = "scoring"
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
# Such as `redis://host:6379/0`. Default: a queue of files
CELERY_BROKER_URL = env.url("REDIS_URL", "redis", "rediss", "redis+socket") or "filesystem://localhost"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
if CELERY_BROKER_URL == "filesystem://localhost":
    (HOME / "queue").mkdir(exist_ok=True)
    CELERY_BROKER_TRANSPORT = "datajoust_worker.transport:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(HOME / "queue"),
        "data_folder_out": str(HOME / "queue"),
        "control_folder": str(HOME / "queue" / "control"),
        "polling_interval": 0.05,
    }
    # With a limit, this transport idles for two seconds each time the limit is reached.
    CELERY_WORKER_PREFETCH_MULTIPLIER = 0
else:
    # An upload must not wait on a broker that is down; the sweeper sends its message later.
    CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2, "socket_timeout": 5, "max_retries": 0}
    CELERY_WORKER_PREFETCH_MULTIPLIER = 1

# Containers

CONTAINER_PROCESSES = env.count("CONTAINER_PROCESSES", 1)  # How many containers a worker runs at once.
CONTAINER_RUNTIME = env.text("CONTAINER_RUNTIME")  # Docker's runtime for containers, such as `runsc` for gVisor.
_ceilings = {"seconds": 21_600, "memory_mb": 16_384, "cpus": 8, "gpus": 0, "processes": 4096, "tmp_mb": 8192}
_ceilings |= {"output_mb": 256, "output_files": 1000, "log_mb": 100, "image_mb": 16_384}
# The most that a track may ask for. List only what you change, as in `memory_mb=32768,gpus=1`.
CONTAINER_CEILINGS = env.pairs("CONTAINER_CEILINGS", Resources, "memory_mb=32768,gpus=1", _ceilings)
# Each queue's price in US dollars an hour, such as `containers=0.10,gpu=2.50`.
QUEUE_PRICES = env.pairs("QUEUE_PRICES", dict[str, Annotated[FiniteFloat, Field(ge=0)]], "containers=0.10,gpu=2.50", {})
REGISTRIES = env.names("REGISTRIES")  # Hosts, each with an optional path, from which teams may name an image.
SCRIPT_IMAGES = env.names("SCRIPT_IMAGES") or ["python:*"]  # Allowed script images. Default: `python:*`

# Mail and webhooks

# Turns on e-mail, as in `smtp+tls://user:password@host:587`. It needs `DATAJOUST_SITE_URL`.
_email_url = env.url("EMAIL_URL", *environ.Env.EMAIL_SCHEMES)
MAIL_IS_CONFIGURED = bool(_email_url)
vars().update(environ.Env.email_url_config(_email_url or "dummymail://"))
# The sender of e-mail. Default: `datajoust@` and the site's host
DEFAULT_FROM_EMAIL = env.text("EMAIL_FROM") or f"datajoust@{urlsplit(SITE_URL).hostname or 'localhost'}"
EMAIL_TIMEOUT = 20
if MAIL_IS_CONFIGURED:
    env.required("SITE_URL", "EMAIL_URL")  # for the links in messages
# Private addresses that any organizer's webhook may call, such as `10.1.0.0/16,127.0.0.1`. Default: none
WEBHOOK_NETWORKS = env.networks("WEBHOOK_NETWORKS")

# Accounts

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_LOGIN_METHODS = {"username", "email"}
ACCOUNT_ADAPTER = "datajoust_platform.accounts.adapter.AccountAdapter"
ACCOUNT_SIGNUP_FIELDS = ["username*", "email*" if MAIL_IS_CONFIGURED else "email", "password1*", "password2*"]
ACCOUNT_EMAIL_VERIFICATION = "mandatory" if MAIL_IS_CONFIGURED else "none"
ACCOUNT_LOGIN_ON_EMAIL_CONFIRMATION = True
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Datajoust] "
ACCOUNT_USERNAME_VALIDATORS = "datajoust_platform.accounts.models.USERNAME_VALIDATORS"
# A lecture hall signs up from one address within a minute.
ACCOUNT_RATE_LIMITS = {"signup": "300/m/ip", "login": "300/m/ip", "login_failed": "100/m/ip,5/300s/key"}

REQUIRE_SECOND_FACTOR = env.flag("REQUIRE_SECOND_FACTOR")  # Organizers and staff must have a second factor.
MFA_ADAPTER = "datajoust_platform.accounts.adapter.SecondFactorAdapter"
MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_TOTP_ISSUER = urlsplit(SITE_URL).hostname or "Datajoust"
MFA_TOTP_TOLERANCE = 1  # A code may be typed as it changes, or come from a phone whose clock is off.
MFA_ALLOW_UNVERIFIED_EMAIL = not MAIL_IS_CONFIGURED  # Without mail, nobody can verify an address.

SOCIALACCOUNT_AUTO_SIGNUP = False  # The username appears on leaderboards, so people choose it.
SOCIALACCOUNT_QUERY_EMAIL = True
SOCIALACCOUNT_FORMS = {"signup": "datajoust_platform.accounts.providers.ProviderSignupForm"}
SOCIALACCOUNT_PROVIDERS: dict[str, Any] = {}
if env.text("GITHUB_CLIENT_ID"):  # Turns on sign-in with GitHub, through this OAuth app.
    _secret = env.required("GITHUB_SECRET", "GITHUB_CLIENT_ID")  # That app's secret.
    SOCIALACCOUNT_PROVIDERS["github"] = {"APPS": [{"client_id": env.text("GITHUB_CLIENT_ID"), "secret": _secret}]}
if env.url("OIDC_URL", "https", "http"):  # Turns on sign-in with this OpenID Connect issuer.
    _oidc = {
        "provider_id": "sso",
        "name": env.text("OIDC_NAME") or "single sign-on",  # The text of its sign-in button.
        "client_id": env.required("OIDC_CLIENT_ID", "OIDC_URL"),  # The site's client id at that issuer.
        "secret": env.required("OIDC_SECRET", "OIDC_URL"),  # That client's secret.
        "settings": {"server_url": env.text("OIDC_URL")},
    }
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {"APPS": [_oidc]}
INSTALLED_APPS += [f"allauth.socialaccount.providers.{name}" for name in SOCIALACCOUNT_PROVIDERS]

_formatters = {"TEXT": "datajoust_platform.logs.TextFormatter", "JSON": "datajoust_platform.logs.JsonFormatter"}
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"chosen": {"()": _formatters[env.choice("LOG_FORMAT", *_formatters)]}},  # `text` or `json`.
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "chosen"}},
    # `DEBUG`, `INFO`, `WARNING` or `ERROR`. `INFO` logs each request and evaluation.
    "root": {"handlers": ["console"], "level": env.choice("LOG_LEVEL", "WARNING", "DEBUG", "INFO", "ERROR")},
    "loggers": {"django": {"handlers": []}, "django.request": {"level": "ERROR"}}
    # These would log the addresses of outputs, signatures, or a line for every message.
    | {name: {"level": "WARNING"} for name in ("httpx", "httpcore", "botocore", "celery")},
}
