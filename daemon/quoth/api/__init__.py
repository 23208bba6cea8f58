"""D-Bus, HTTP and WebSocket: translation only, around one service."""
