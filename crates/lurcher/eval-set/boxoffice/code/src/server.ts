import express from "express";

import { requireFan } from "./auth";
import { events } from "./events";
import { orders } from "./orders";
import { payments } from "./payments";

const app = express();
app.use("/payments", express.raw({ type: "application/json" }), payments);
app.use(express.json());
app.use("/events", events);
app.use("/orders", requireFan, orders);
app.listen(3000);
