"""The JSON API, Akismet's API and the moderator's page, on uvicorn and Starlette."""
