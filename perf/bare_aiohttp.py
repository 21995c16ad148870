"""The floor for `request_cost.py`: send each prompt and read its reply, with nothing saved or graded."""

import asyncio
import json
import sys
from pathlib import Path

import aiohttp


async def main(url: str, connections: int) -> None:
    async def ask_in_turn() -> None:
        for line in lines:
            body = {"model": "m", "messages": [{"role": "user", "content": json.loads(line)["prompt"]}]}
            async with session.post(f"{url}/chat/completions", json=body) as response:
                assert (await response.json())["choices"][0]["message"]["content"]

    with Path("run/items.jsonl").open() as lines:
        async with aiohttp.ClientSession() as session:
            await asyncio.gather(*(ask_in_turn() for _ in range(connections)))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], int(sys.argv[2])))
