from flask import Flask, request
from lxml import etree

app = Flask(__name__)
catalogue = etree.parse("catalogue.xml")


@app.get("/titles")
def titles():
    author = request.args["author"]
    return {"titles": catalogue.xpath(f"//book[@author='{author}']/@title")}
