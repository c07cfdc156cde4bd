import type { NextFunction, Request, Response } from "express";
import jwt from "jsonwebtoken";

export function requireFan(req: Request, res: Response, next: NextFunction): void {
  try {
    const token = req.headers.authorization?.slice("Bearer ".length) ?? "";
    res.locals.fanId = jwt.verify(token, process.env.TOKEN_KEY!, { algorithms: ["HS256"] }).sub;
  } catch {
    res.sendStatus(401);
    return;
  }
  next();
}
