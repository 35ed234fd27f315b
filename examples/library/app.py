from flask import Blueprint, Flask, abort, jsonify

BOOKS = [
    {"id": 1, "title": "Middlemarch", "copies": 2},
    {"id": 2, "title": "Moby-Dick", "copies": 0},
]

books = Blueprint("books", __name__, url_prefix="/books")


@books.get("")
def list_books():
    return jsonify(BOOKS)


@books.get("/<int:book_id>")
def show_book(book_id):
    book = next((b for b in BOOKS if b["id"] == book_id), None)
    if book is None:
        abort(404)
    return jsonify(book)


app = Flask(__name__)
app.register_blueprint(books)


@app.get("/")
def home():
    return jsonify(service="library")


if __name__ == "__main__":
    app.run(port=5000)
